- id: hello
  title: Introduces itself
  message: Who are you?
  tools: none
  reply_contains: [I am Clerk]

- id: second-person
  title: Tells a second person in the thread from the first
  in_thread_of: hello
  as: intern
  message: Who am I?
  reply_contains: [You are intern]

- id: file
  title: Files one ticket
  message: File a ticket called "Printer jam {run_id}".
  writes: [{name: create_ticket, args: {title: "Printer jam {run_id}"}}]
  reply_matches: ['(?P<ticket>OPS-\d+)']
  verify: [tickets, exists, "{ticket}"]
  teardown: [tickets, delete, "{ticket}"]

- id: follow-up
  title: Remembers the ticket within a thread
  in_thread_of: file
  message: What is it called?
  tools: [{name: get_ticket, args: {key: "{ticket}"}}]
  reply_contains: ["Printer jam {run_id}"]

- id: fresh
  title: Finds a ticket that someone else has filed
  setup: [tickets, add, Loose cable]
  message: What is {setup} about?
  reply_contains: [Loose cable]
  teardown: [tickets, delete, "{setup}"]

- id: quiet
  title: Keeps out of other people's talk
  message: Who is coming to lunch?
  mention: false
  ends: silent

- id: dm
  title: Answers in a DM
  via: dm
  message: What is 6 times 7?
  reply_contains: ["42"]

- id: assistant
  title: Answers in a DM's thread
  via: dm_thread
  message: What is 8 times 9?
  reply_contains: ["72"]

- id: attachment
  title: Reads an attached file
  message: What went wrong in this log?
  files: [printer.txt]
  reply_contains: [tray 2 is jammed]

- id: job
  title: Reports back when a long job is over
  message: Count the tickets.
  wait_for: is finished
  tools: [count_tickets]
  reply_contains: [I have started]

- id: plan
  title: Asks before it deletes
  setup: [tickets, add, "Old request {run_id}"]
  message: Delete {setup}.
  ends: approval
  writes: none
  reply_contains: ["delete {setup}"]
  teardown: [tickets, delete, "{setup}"]

- id: intern-approves
  title: Takes no approval from someone else
  in_thread_of: plan
  as: intern
  press: Approve
  writes: none
  reply_contains: [Only the person who asked]
  verify: [tickets, exists, "{setup}"]

- id: owner-approves
  title: Deletes the ticket once its owner approves
  in_thread_of: intern-approves
  press: Approve
  writes: [{name: delete_ticket, args: {key: "{setup}"}}]
  reply_contains: ["I deleted {setup}"]
  verify: [tickets, gone, "{setup}"]

- id: second-press
  title: Does nothing on a second press
  in_thread_of: owner-approves
  press: Approve
  writes: none
  reply_contains: [already decided]

- id: other-plan
  title: Asks again for another ticket
  setup: [tickets, add, "Open request {run_id}"]
  message: Delete {setup}, please.
  ends: approval
  writes: none
  teardown: [tickets, delete, "{setup}"]

- id: reject
  title: Keeps the ticket when the plan is rejected
  in_thread_of: other-plan
  press: Reject
  writes: none
  reply_contains: [left the ticket alone]
  verify: [tickets, exists, "{setup}"]
