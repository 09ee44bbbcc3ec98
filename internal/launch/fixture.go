package launch

import (
	_ "embed"
	"fmt"
	"hash/fnv"
)

// Fixture is the page of the browser case.
//
//go:embed fixture.html
var Fixture string

// Example is a matrix to fill in.
//
//go:embed example.json
var Example string

// fixtureResult is what the page shows for a marker.
func fixtureResult(marker string) string {
	hash := fnv.New64a()
	fmt.Fprint(hash, "launch-fixture:", marker)
	return fmt.Sprintf("result-%016x", hash.Sum64())
}
