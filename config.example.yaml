# Settings for testbot. Replace each <FILL…>: until then it counts as unset.
# Secrets come from the environment: SLACK_BOT_TOKEN, SLACK_APP_TOKEN,
# SLACK_USER_TOKEN, NAVI_DATABASE_URL, and ANTHROPIC_API_KEY or OPENAI_API_KEY.

scenarios: scenarios.yaml # relative to this file

slack:
  test_channel: <FILL channel id> # click the channel's name; the id is at the bottom of About
  report_channel: "" # empty: the test channel; a user id means a DM
  allowed_users: [] # user ids; empty: the people in the test channel

agent:
  handle: Navi # its name in Slack, and in the reports
  finishes: reaction # or reply, for an agent that puts no reaction on a message when it is done
  user_id: "" # empty: look the bot up by its handle
  read_tools: [] # globs for tools that cannot change anything, where the name does not say so

trace:
  source: postgres # or otlp, jaeger, phoenix, langfuse; or none, to check only what shows in Slack
  environment: dev # the name shown in reports

run:
  timeout: 180s # for each turn
  max_concurrency: 3 # threads in flight
  send_gap: 3s # keeps clear of Navi's rate limiter

judge:
  provider: anthropic # or openai (set model too), or rules for no model

# For every scenario. A write fails a turn unless its scenario lists it under writes or may_write.
defaults:
  may_write: [] # globs for writes that any turn may make, such as "*memory*"

# Navi really acts on these, so name a sandbox. A scenario with an unset var is skipped.
vars:
  jira_project: <FILL project key>
  sandbox_repo: <FILL owner/name>
