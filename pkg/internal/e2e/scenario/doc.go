// Package scenario holds the tests that play pull requests through the real
// server, against the stand-ins.
package scenario
