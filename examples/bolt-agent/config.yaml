trace:
  source: postgres
  arguments_column: arguments
judge:
  provider: rules # so that no key is needed
