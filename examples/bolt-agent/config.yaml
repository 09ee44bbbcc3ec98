slack:
  users: {intern: SLACK_INTERN_TOKEN} # the sandbox needs no token
trace:
  source: postgres
  arguments_column: arguments
judge:
  provider: rules # so that no key is needed
run:
  silence: 5s
commands:
  shelf: [node, shelf.js]
defaults:
  max_time: 90s
