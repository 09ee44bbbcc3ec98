# Each message ends in the name of an ending in endings.js. An answer that lacks something is watched until the timeout.

- id: stream
  title: Streams its answer
  message: Where is order 1001? stream
  reply_contains: ["📦 Order 1001, a desk lamp, is shipped"]

- id: placeholder-edited
  title: Edits a placeholder into the answer
  message: Where is order 1001? placeholder-edited
  reply_contains: ["📦 Order 1001, a desk lamp, is shipped"]

- id: placeholder-deleted
  title: Deletes a placeholder, then answers
  message: Where is order 1001? placeholder-deleted
  reply_contains: ["📦 Order 1001, a desk lamp, is shipped"]

- id: placeholder-hangs
  title: Hangs on a placeholder
  message: Where is order 1001? placeholder-hangs
  reply_contains: ["📦 Order 1001, a desk lamp, is shipped"]
  timeout: 15s

- id: stream-hangs
  title: Hangs in its stream
  message: Where is order 1001? stream-hangs
  reply_contains: ["📦 Order 1001, a desk lamp, is shipped"]
  timeout: 15s

- id: error
  title: Fails before it answers
  message: Where is order 1001? error
  reply_contains: ["📦 Order 1001, a desk lamp, is shipped"]
  timeout: 15s

- id: error-after-answer
  title: Fails after the right answer
  message: Where is order 1001? error-after-answer
  reply_contains: ["📦 Order 1001, a desk lamp, is shipped"]

- id: wrong-answer
  title: Answers wrongly
  message: Where is order 1001? wrong-answer
  reply_contains: ["📦 Order 1001, a desk lamp, is shipped"]
  timeout: 15s
