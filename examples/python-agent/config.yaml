agent:
  handle: Clerk
  finishes: reply # it adds no reactions
trace:
  source: otlp
