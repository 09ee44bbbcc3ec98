"""Reads the observations at an address with Langfuse's own client, and prints how many there are.

It fails on a row that the SDK's types refuse, or that has a field which they lack.
"""

import datetime
import sys

from langfuse.api import LangfuseAPI


def count(address: str, public_key: str, secret_key: str) -> int:
    api = LangfuseAPI(base_url=address, username=public_key, password=secret_key)
    now, hour = datetime.datetime.now(datetime.UTC), datetime.timedelta(hours=1)
    rows, cursor = 0, None
    while True:
        page = api.observations.get_many(
            fields="core,basic,io,metadata,usage",
            expand_metadata="attributes",
            environment="shop",
            from_start_time=now - hour,
            to_start_time=now + hour,
            limit=1000,
            cursor=cursor,
        )
        for model in [page, page.meta, *page.data]:
            if model.model_extra:
                sys.exit(f"the SDK has no field {sorted(model.model_extra)}")
        rows, cursor = rows + len(page.data), page.meta.cursor
        if cursor is None:
            return rows


if __name__ == "__main__":
    print(count(*sys.argv[1:]))
