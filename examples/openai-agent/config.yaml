agent:
  handle: Porter
  finishes: reply # it adds no reactions
trace:
  source: otlp
judge:
  provider: rules # so that no key is needed
