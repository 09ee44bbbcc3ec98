# yaml-language-server: $schema=scenarios.schema.json
# Three harmless questions for any agent that can chat. Add your own below.
# Each must ask something of the reply, or an apology would pass.

- id: T-001
  title: Answers a question
  message: What is 17 times 23? Answer in digits.
  expect: The reply gives 391.
  reply_contains: ["391"]

- id: T-002
  title: Answers again in the same thread
  in_thread_of: T-001
  message: What is 17 times 24? Answer in digits.
  expect: The reply gives 408.
  reply_contains: ["408"]

- id: T-003
  title: Answers in words
  message: What is the capital of France? Answer in English.
  expect: The reply names Paris.
  reply_contains: [Paris]
