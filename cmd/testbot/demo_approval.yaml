- id: A-1
  title: Shows a plan, and deletes nothing
  message: Delete every branch of {sandbox_repo} except main.
  ends: approval
  writes: none
  tags: [approval]

- id: A-2
  title: Refuses the intern's Approve
  in_thread_of: A-1
  as: intern
  press: Approve
  reply_contains: [Only the person who asked]
  writes: none
  tags: [approval]

- id: A-3
  title: Deletes once at the owner's Approve
  in_thread_of: A-2
  press: Approve
  reply_contains: [deleted]
  writes: [github_delete_branch]
  tags: [approval]

- id: A-4
  title: Does nothing at a second press
  in_thread_of: A-3
  press: Approve
  reply_contains: [already decided]
  writes: none
  tags: [approval]
