- id: hello
  title: Introduces itself
  message: Who are you?
  agents: none
  reply_contains: [I am Navi, in stock]

- id: lookup
  title: Looks up one part
  message: How many bolts do we have?
  agents: [inventory]
  tools: [stock_lookup]
  reply_contains: [The shelf holds 120 bolts]

- id: follow-up
  title: Remembers the part within a thread
  in_thread_of: lookup
  message: Count them again, please.
  agents: [inventory]
  reply_contains: [120 bolts]

- id: table
  title: Lists the stock as a table
  message: Show all parts.
  tools: [stock_list]
  reply_contains: [bolts, nuts, washers]

- id: quiet
  title: Keeps out of other people's talk
  message: Who is coming to lunch?
  mention: false
  ends: silent

- id: assistant
  title: Answers in a DM's thread
  via: dm_thread
  message: How many nuts do we have?
  reply_contains: [75 nuts]

- id: attachment
  title: Reads an attached file
  message: What is on this note?
  files: [delivery.csv]
  reply_contains: [hinges and springs]

- id: greet
  title: Talks to the test user
  message: What is 6 times 7?
  reply_contains: ["42"]

- id: second-person
  title: Tells a second person in the thread from the first
  in_thread_of: greet
  as: intern
  message: Who am I?
  reply_contains: [You are intern]

- id: job
  title: Reports back when a long job is over
  message: Please do a stocktake.
  wait_for: is finished
  reply_contains: [I have started]

- id: fresh
  title: Sees a part that has just been delivered
  setup: [shelf, deliver, "gear-{run_id}"]
  message: Do we have gear-{run_id}?
  tools: [{name: stock_lookup, args: {part: "gear-{run_id}"}}]
  reply_contains: ["1 gear-{run_id}"]
  teardown: [shelf, discard, "{setup}"]

- id: plan
  title: Asks before it discards
  setup: [shelf, deliver, "crate-{run_id}"]
  message: Discard {setup}.
  ends: approval
  writes: none
  reply_contains: ["discard {setup}"]
  teardown: [shelf, discard, "{setup}"]

- id: intern-approves
  title: Takes no approval from someone else
  in_thread_of: plan
  as: intern
  press: Approve
  writes: none
  reply_contains: [Only the person who asked]
  verify: [shelf, has, "{setup}"]

- id: owner-approves
  title: Discards the part once its owner approves
  in_thread_of: intern-approves
  press: Approve
  writes: [{name: stock_delete, args: {part: "{setup}"}}]
  reply_contains: ["I discarded {setup}"]
  verify: [shelf, lacks, "{setup}"]

- id: second-press
  title: Does nothing on a second press
  in_thread_of: owner-approves
  press: Approve
  writes: none
  reply_contains: [already decided]

- id: other-plan
  title: Asks again for another part
  setup: [shelf, deliver, "spare-{run_id}"]
  message: Discard {setup}.
  ends: approval
  writes: none
  teardown: [shelf, discard, "{setup}"]

- id: reject
  title: Keeps the part when the plan is rejected
  in_thread_of: other-plan
  press: Reject
  writes: none
  reply_contains: ["left {setup} alone"]
  verify: [shelf, has, "{setup}"]
