// Package action holds the tests of the GitHub actions that sweepgate ships.
package action
