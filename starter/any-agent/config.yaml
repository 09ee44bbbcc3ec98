# Settings for testbot. With --sandbox they work as they are. For a real workspace,
# replace each <FILL…>, and set SLACK_BOT_TOKEN and SLACK_USER_TOKEN in the
# environment, and SLACK_APP_TOKEN for testbot serve.

slack:
  test_channel: <FILL channel id> # click the channel's name; the id is at the bottom of About

agent:
  handle: <FILL the agent's name in Slack>
  finishes: reply # or reaction, if it puts a reaction on a message when it is done

trace:
  # With none, only what shows in Slack is checked. If the agent exports OpenTelemetry spans, set otlp:
  # a turn then fails for any write that its scenario does not list, as in writes: [create_ticket].
  source: none

defaults: # for every scenario
  reply_excludes: ["[object Object]"]

judge:
  provider: rules # exact checks only; with anthropic or openai, a model also judges expect
