// Package interop holds only tests, behind the build tag full. They run the real binary against the example agents,
// which are built on Slack's Bolt for JavaScript and for Python, Vercel's Chat SDK, OpenAI's Agents SDK and Pydantic AI.
// Each agent must pass as it is, and fail when one of its lines is changed.
package interop
