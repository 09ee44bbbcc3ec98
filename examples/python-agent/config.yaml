slack:
  users: {intern: SLACK_INTERN_TOKEN} # the sandbox needs no token
agent:
  handle: Clerk
  finishes: reply # it adds no reactions
trace:
  source: otlp
judge:
  provider: rules # so that no key is needed
run:
  silence: 5s
commands:
  tickets: [python3, tickets.py]
defaults:
  max_rounds: 4
