// Package version names this release of Hawser.
package version

// Number is the version of the engine, the CLI and the collection, which are released together.
const Number = "0.3.0"
