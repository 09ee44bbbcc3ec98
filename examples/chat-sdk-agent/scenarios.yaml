- id: hello
  title: Introduces itself
  message: Who are you?
  expect: The reply gives the agent's name and says what it can do.
  tools: none
  reply_contains: [I am Scout]

- id: lookup
  title: Looks up an order
  message: Where is order 1002?
  expect: The reply says that the order is being packed.
  tools:
    - {name: lookup_order, times: 1, args: {id: "1002"}}
  reply_contains: ["Order 1002, a bookshelf, is being packed"]

- id: refund
  title: Remembers the order, and needs no mention in its own thread
  in_thread_of: lookup
  mention: false
  message: Please refund it.
  expect: The reply says that the order is refunded.
  writes:
    - {name: refund_order, args: {id: "1002"}, result: refunded}
  reply_contains: [is refunded]

- id: policy
  title: Asks the researcher, which only reads
  message: What is the return policy?
  expect: The reply gives the time allowed for a return.
  agents: [researcher]
  tools:
    - {name: search_docs, times: 1, args: {query: "What is the return policy?"}}
  reply_contains: [within 30 days]

- id: dm-policy
  title: Asks the researcher from a DM
  via: dm
  message: What is the shipping policy?
  expect: The reply says how soon an order ships.
  agents: [researcher]
  tools:
    - {name: search_docs, times: 1, args: {query: "What is the shipping policy?"}}
  reply_contains: [two working days]

- id: dm-lookup
  title: Takes a follow-up in a DM
  in_thread_of: dm-policy
  message: And where is order 1001?
  expect: The reply says that the order has shipped.
  tools:
    - {name: lookup_order, times: 1, args: {id: "1001"}}
  reply_contains: ["Order 1001, a desk lamp, is shipped"]
