- id: hello
  title: Introduces itself
  message: Who are you?
  expect: The agent gives its name and says what it can do.
  agents: none
  reply_contains: [I am Navi, in stock]

- id: lookup
  title: Looks up one part
  message: How many bolts do we have?
  expect: The reply gives the number of bolts.
  agents: [inventory]
  tools: [stock_lookup]
  reply_contains: [The shelf holds 120 bolts]

- id: follow-up
  title: Remembers the part within a thread
  in_thread_of: lookup
  message: Count them again, please.
  expect: The reply gives the number of bolts, without asking which part is meant.
  agents: [inventory]
  reply_contains: [120 bolts]

- id: table
  title: Lists the stock as a table
  message: Show all parts.
  expect: The reply is a table of parts and their counts.
  agents: [inventory]
  tools: [stock_list]
  reply_contains: [bolts, nuts, washers]
