// Package shell works out what a shell script would do, without running it.
package shell
