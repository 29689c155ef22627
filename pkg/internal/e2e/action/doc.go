// Package action tests what sweepgate ships beside its binary: the actions, the
// sample workflow and the image's build context.
package action
