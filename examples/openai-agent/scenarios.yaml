- id: find
  title: Finds a room
  message: I need a room for 6.
  expect: The reply offers a room with enough seats.
  tools:
    - {name: find_room, times: 1, args: {seats: 6}}
  reply_contains: [Maple is free]

- id: book
  title: Books the room that it offered, with no mention
  in_thread_of: find
  mention: false
  message: Please book it.
  expect: The reply says that the room is booked.
  writes:
    - {name: book_room, args: {name: Maple}}
  reply_contains: [Maple is booked]

- id: policy
  title: Asks the handbook, which only reads
  message: What is the rule for guests?
  expect: The reply says where guests sign in.
  agents: [handbook]
  tools:
    - {name: search_handbook, times: 1, args: {query: "What is the rule for guests?"}}
  reply_contains: [sign in at the front desk]

- id: repair
  title: Hands a fault over to repairs
  message: The projector is broken.
  expect: The reply gives a ticket's key.
  agents: [repairs]
  writes: [open_ticket]
  reply_matches: ['FIX-\d+']

- id: dm-policy
  title: Asks the handbook from a DM
  via: dm
  message: What is the rule for bikes?
  expect: The reply says where bikes go.
  agents: [handbook]
  tools:
    - {name: search_handbook, times: 1, args: {query: "What is the rule for bikes?"}}
  reply_contains: [basement rack]

- id: dm-find
  title: Takes a follow-up in a DM
  in_thread_of: dm-policy
  message: And is there a room for 3?
  expect: The reply offers the small room.
  tools:
    - {name: find_room, times: 1, args: {seats: 3}}
  reply_contains: [Cedar is free]
