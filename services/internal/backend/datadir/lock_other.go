//go:build !unix || aix || solaris

package datadir

// lock leaves it to the locks of the log and the table.
func lock(string) (unlock func() error, err error) { return func() error { return nil }, nil }
