// Package interop holds only tests, behind the build tag full. They run the
// real binary against the example agent, which is built on Slack's own SDK.
package interop
