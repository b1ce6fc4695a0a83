package backends

import (
	"context"
	"fmt"
	"io"
	"regexp"
)

const diskLabel = "/var/lib/kafka/data/meta.properties"

var directoryID = regexp.MustCompile(`directory\.id=(\S+)`)

// Wipe gives the killed broker with this node id an empty disk. It keeps its addresses, and is not yet started.
func (k *Kafka) Wipe(ctx context.Context, id int) error {
	if err := k.Brokers[id-1].remove(ctx); err != nil {
		return err
	}
	if err := k.creators[id-1](ctx); err != nil {
		return err
	}
	return k.JoinControllers(ctx, id)
}

// DiskID returns the random name that a broker gave its disk when it formatted it.
func (k *Kafka) DiskID(ctx context.Context, id int) (string, error) {
	file, err := k.Brokers[id-1].container.CopyFileFromContainer(ctx, diskLabel)
	if err != nil {
		return "", fmt.Errorf("open %s of %s: %w", diskLabel, brokerName(id), err)
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return "", fmt.Errorf("read %s of %s: %w", diskLabel, brokerName(id), err)
	}
	found := directoryID.FindSubmatch(text)
	if found == nil {
		return "", fmt.Errorf("%s of %s has no directory id", diskLabel, brokerName(id))
	}
	return string(found[1]), nil
}
