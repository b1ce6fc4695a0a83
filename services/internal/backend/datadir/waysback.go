package datadir

import (
	"errors"
	"fmt"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
)

// These are the refusals of a folder. Each names a file and the ways back, which docs/backups.md explains.

// What may be gone for good once a gap is filled.
const (
	TableLoss = "what the table lacked is gone unless the log had it: it keeps named links for 7 days and hash links " +
		"for 14. If the table still has its statistics, the server adds the clicks that they lack when it starts"
	LossOfBoth = "any block, takedown, domain or revocation of a key that the table has lost is gone, so what it stopped " +
		"works again: check their lists before you let visitors in"
	LogLoss = "links that were answered but not yet stored, usually those of the last second, may be gone, " +
		"and so may the last clicks"
)

func (d *Dir) replayCommand() string { return "`shortline replay --since all --data " + d.path + "`" }

const restoreWay = "\n  - To go back to a backup, run `shortline restore FILE --data NEW-FOLDER`, and serve that folder."

func (d *Dir) lastWays() string {
	return restoreWay + "\n  - To start over with no links, move every file out of " + d.path + "."
}

func (d *Dir) lostTable() error {
	return fmt.Errorf("%s %s, so links may be missing. The ways back:"+
		"\n  - If you have the current %s, put it back."+
		"\n  - To recover what the log still has, run %s. If you have a backup, first put its %[3]s in the folder, for the older links.%[5]s",
		d.file(tableFile), d.TableGap, tableFile, d.replayCommand(), d.lastWays())
}

func (d *Dir) lostBoth() error {
	return fmt.Errorf("%s %s and %s %s, but the folder has been used. The ways back:\n  - If you have the files, put them back.%s",
		d.file(tableFile), d.lack(tableFile), d.file(logFile), d.lack(logFile), d.lastWays())
}

func (d *Dir) strangers() error {
	return fmt.Errorf("%s and %s are from different data folders. The ways back:"+
		"\n  - If you have the right file, put it back."+
		"\n  - If %s is the wrong one, move it out of the folder and start again: it is rebuilt from the table."+
		"\n  - If %s is the wrong one, move it out of the folder and run %s.%s",
		d.file(tableFile), d.file(logFile), logFile, tableFile, d.replayCommand(), d.lastWays())
}

func (d *Dir) unfinishedRestore() error {
	return fmt.Errorf("%s shows that a restore did not finish: run `shortline restore FILE --data %s` again", d.file(restoringFile), d.path)
}

func (d *Dir) waysFromDamage(name string) string {
	mend := "Move " + logFile + " out of the folder and start again: it is rebuilt from the table."
	if name == tableFile {
		mend = fmt.Sprintf("To recover what is readable in it and in the log, rename it to %s and run %s. "+
			"If you have a backup, put its %s in the folder between the two steps.", damagedFile, d.replayCommand(), tableFile)
	}
	return "The ways back:\n  - " + mend + d.lastWays()
}

// withWayBack adds to an error that is about damage.
func (d *Dir) withWayBack(err error) error {
	if damage, ok := errors.AsType[*boltfile.DamageError](err); ok {
		name := tableFile
		if damage.Path == d.file(logFile) {
			name = logFile
		}
		return &boltfile.DamageError{Path: damage.Path, Cause: damage.Cause, WayBack: ". " + d.waysFromDamage(name)}
	}
	return err
}
