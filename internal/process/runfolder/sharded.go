package runfolder

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
)

const shards = 128

// ShardedValues is a shared key-value state spread over many files, so that a task which needs a few values of a large
// state reads only a few small files. It is not safe for concurrent use.
type ShardedValues struct {
	ctx    context.Context
	folder *Folder
	name   string
	dirty  map[*SharedValues]bool
	err    error
}

// OpenSharded returns the key-value state that is stored in the files NAME-0, NAME-1 and so on.
func (f *Folder) OpenSharded(ctx context.Context, name string) *ShardedValues {
	return &ShardedValues{ctx: context.WithoutCancel(ctx), folder: f, name: name, dirty: map[*SharedValues]bool{}}
}

func (s *ShardedValues) shard(key string) *SharedValues {
	shard, err := s.folder.ReadSharedValues(s.ctx, fmt.Sprintf("%s-%d", s.name, crc32.ChecksumIEEE([]byte(key))%shards))
	if err != nil {
		s.err = err
	}
	return shard
}

// Get decodes the value of a key, and reports whether the key exists. If its file cannot be read, Get returns false and
// every later Save fails.
func (s *ShardedValues) Get(key string, into any) bool { return s.shard(key).Get(key, into) }

// Put sets the value of a key for later tasks to read.
func (s *ShardedValues) Put(key string, value any) {
	if shard := s.shard(key); shard != nil {
		shard.Put(key, value)
		s.dirty[shard] = true
	}
}

// Save writes the values that were Put to their files. It also returns any earlier read error.
func (s *ShardedValues) Save() error {
	err := s.err
	for shard := range s.dirty {
		err = errors.Join(err, shard.Save())
	}
	clear(s.dirty)
	return err
}
