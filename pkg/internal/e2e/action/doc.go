// Package action tests what sweepgate ships beside its binary: the actions, the
// files that `sweepgate init` writes, and the image's build context.
package action
