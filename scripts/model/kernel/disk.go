package kernel

import (
	"slices"
	"time"
)

// The disk is like ext4's. Names change in order, through a journal that any
// flush commits. A file's content follows later, unless that file is flushed.
const (
	commitInterval    = 5 * time.Second
	writebackInterval = 30 * time.Second
)

// change holds what a place had before.
type change struct {
	Place
	when time.Duration
}

// SetData changes a file's content.
func (k *Kernel) SetData(node *Node, data string) {
	if !node.dirty {
		k.unsynced = append(k.unsynced, node)
	}
	if !node.dirty || k.Now-node.Modified > writebackInterval {
		node.durable = node.Data
	}
	node.Data, node.Modified, node.dirty = data, k.Now, true
}

// Sync is fsync.
func (k *Kernel) Sync(node *Node) {
	node.dirty, k.journal = false, k.journal[:0]
}

// SyncAll flushes everything.
func (k *Kernel) SyncAll() {
	for _, node := range k.unsynced {
		node.dirty = false
	}
	k.unsynced, k.journal = k.unsynced[:0], k.journal[:0]
}

// LoseUnsynced leaves what a power cut would.
func (k *Kernel) LoseUnsynced() {
	for _, c := range slices.Backward(k.journal) {
		if c.when >= k.Now.Truncate(commitInterval) {
			c.link()
		}
	}
	for _, node := range k.unsynced {
		if node.dirty && k.Now-node.Modified <= writebackInterval {
			node.Data = node.durable
		}
	}
	k.SyncAll()
}
