package runfolder

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
)

const shards = 128

// Sharded is a RunState that is spread over many files, so that a task which needs a few values of a
// large state reads only a few small files. It is not safe for concurrent use.
type Sharded struct {
	ctx    context.Context
	folder *Folder
	name   string
	dirty  map[*RunState]bool
	err    error
}

// Sharded returns the state whose files are named NAME-NUMBER.
func (f *Folder) Sharded(ctx context.Context, name string) *Sharded {
	return &Sharded{ctx: context.WithoutCancel(ctx), folder: f, name: name, dirty: map[*RunState]bool{}}
}

func (s *Sharded) shard(key string) *RunState {
	shard, err := s.folder.Read(s.ctx, fmt.Sprintf("%s-%d", s.name, crc32.ChecksumIEEE([]byte(key))%shards))
	if err != nil {
		s.err = err
	}
	return shard
}

// Get is [RunState.Get]. A file that cannot be read holds nothing, and makes every later Save fail.
func (s *Sharded) Get(key string, into any) bool { return s.shard(key).Get(key, into) }

// Put is [RunState.Put].
func (s *Sharded) Put(key string, value any) {
	if shard := s.shard(key); shard != nil {
		shard.Put(key, value)
		s.dirty[shard] = true
	}
}

// Save is [RunState.Save].
func (s *Sharded) Save() error {
	err := s.err
	for shard := range s.dirty {
		err = errors.Join(err, shard.Save())
	}
	clear(s.dirty)
	return err
}
