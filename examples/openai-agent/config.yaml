agent:
  handle: Porter
  finishes: reply # it adds no reactions
  write_tools: [book_room, open_ticket, flag_page] # a name with no known verb needs a class
trace:
  source: otlp
judge:
  provider: rules # so that no key is needed
defaults:
  max_rounds: 6
