// Package install holds only tests, behind the build tag full. They install
// testbot in each supported way, and use it outside the checkout.
package install
