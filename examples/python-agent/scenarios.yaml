- id: hello
  title: Introduces itself
  message: Who are you?
  expect: The reply gives the agent's name.
  reply_contains: [I am Clerk]

- id: file
  title: Files one ticket
  message: File a ticket called "Printer jam".
  expect: The reply gives the ticket's key.
  tools: [{name: create_ticket, times: 1, args: {title: Printer jam}}]
  reply_matches: ['(?P<ticket>OPS-\d+)']

- id: lookup
  title: Remembers the ticket within a thread
  in_thread_of: file
  message: What is it called?
  expect: The reply gives the ticket's title.
  tools: [{name: get_ticket, args: {key: "{ticket}"}}]
  reply_contains: [Printer jam]

- id: plan
  title: Asks before it deletes
  in_thread_of: lookup
  message: Delete {ticket}.
  expect: The agent waits for approval.
  ends: approval
  reply_contains: ["delete {ticket}"]
