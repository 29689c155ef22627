// Package process holds the tests and benchmarks that run the real binary.
package process
