// Package embedded is the table in an SQLite file.
package embedded

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/shortline-dev/shortline/services/internal/backend/sqlitefile"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/internal/contract"
	"github.com/shortline-dev/shortline/services/internal/tool/tracing"
)

// pageCost is what a write counts for beside its item. At a random key it changes a page of the index, which it shares
// with a few other writes of a full commit.
const pageCost = 1 << 10

// Table implements table.Table. Its indexes never lag.
type Table struct {
	contract.Cursors
	file *sqlitefile.File
}

var _ table.Table = (*Table)(nil)

// New returns the table in a file that has the Schema.
func New(file *sqlitefile.File) *Table { return &Table{file: file} }

// Get implements table.Table.
func (t *Table) Get(ctx context.Context, address table.Address) (table.Item, error) {
	defer tracing.Call(ctx, "table get").End()
	var item table.Item
	err := t.file.Read(ctx, func(c *sqlitefile.Conn) (err error) {
		item, err = find(c, address)
		return err
	})
	switch {
	case err != nil:
		return table.Item{}, fmt.Errorf("get an item: %w", err)
	case item.Unreadable != nil:
		return item, item.Unreadable
	case item.Version == 0:
		return table.Item{}, cmp.Or(t.file.Damage(), table.ErrNotFound)
	}
	return item, nil
}

// ByCode reads the code item. That is as quick here as an index, which would cost each link a third write.
func (t *Table) ByCode(ctx context.Context, code string) (table.Item, error) {
	item, err := t.Get(ctx, table.CodeAddress(code))
	if item.Owner != "" {
		return table.Item{}, table.ErrNotFound
	}
	return item, err
}

// Put implements table.Table.
func (t *Table) Put(ctx context.Context, item table.Item, replaces uint64) error {
	defer tracing.Call(ctx, "table put").End()
	if err := contract.CheckItem(item); err != nil {
		return fmt.Errorf("put an item: %w", err)
	}
	if !isSoundKey([]byte(item.Address.Partition + item.Address.Sort)) {
		return errors.New("put an item: a key may have no zero byte")
	}
	item.Data = bytes.Clone(item.Data) // the write may outlive a caller whose context ends
	var refusal error
	err := t.file.Write(ctx, pageCost+item.Size(), func(c *sqlitefile.Conn) error {
		existing, err := find(c, item.Address)
		refusal = checkVersion(existing, replaces)
		if err != nil || refusal != nil {
			return err
		}
		return Store(c, item)
	})
	if err != nil {
		return fmt.Errorf("put an item: %w", err)
	}
	return refusal
}

// Delete implements table.Table.
func (t *Table) Delete(ctx context.Context, address table.Address, version uint64) error {
	var refusal error
	err := t.file.Write(ctx, pageCost, func(c *sqlitefile.Conn) error {
		existing, err := find(c, address)
		if existing.Address == address {
			refusal = checkVersion(existing, version)
		}
		if err != nil || refusal != nil {
			return err
		}
		return remove(c, address)
	})
	if err != nil {
		return fmt.Errorf("delete an item: %w", err)
	}
	return refusal
}

// checkVersion says why a write is refused. That must not fail the transaction, which other writes share.
func checkVersion(existing table.Item, version uint64) error {
	if existing.Unreadable != nil {
		return existing.Unreadable
	}
	if existing.Version != version {
		return &table.ConflictError{Existing: existing}
	}
	return nil
}
