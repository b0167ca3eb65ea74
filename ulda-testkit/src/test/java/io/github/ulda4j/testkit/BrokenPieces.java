package io.github.ulda4j.testkit;

import io.github.ulda4j.storage.PiecewiseStorage;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.io.IOException;
import java.io.OutputStream;

/** Storage that reads in pieces, with one fault. */
final class BrokenPieces extends SharedStorage implements PiecewiseStorage {
  private enum Flaw {
    NONE,
    DROPS_THE_LAST_BYTE,
    INVENTS_ABSENT_RECORDS,
    HAS_NO_SNAPSHOT,
    SWALLOWS_FAILURES
  }

  private final Flaw flaw;

  private BrokenPieces(Store store, Flaw flaw) {
    super(store);
    this.flaw = flaw;
  }

  static void addTo(Breakages<StorageAdapterContract> broken) {
    add(broken, "aReadInPiecesGivesThePayloadWithWhatALookupGives", Flaw.DROPS_THE_LAST_BYTE);
    add(broken, "aReadInPiecesOfAnAbsentRecordGivesNull", Flaw.INVENTS_ABSENT_RECORDS);
    add(broken, "aReadInPiecesStaysWithOneVersionWhileTheRecordChanges", Flaw.HAS_NO_SNAPSHOT);
    add(broken, "aStreamThatFailsEndsItsReadAndHarmsNoOther", Flaw.SWALLOWS_FAILURES);
  }

  private static void add(Breakages<StorageAdapterContract> broken, String rule, Flaw flaw) {
    broken.add(rule, flaw.name(), store -> new BrokenPieces(store, flaw));
    broken.addSound(store -> new BrokenPieces(store, Flaw.NONE), rule);
  }

  @Override
  public StoredWitness readInPieces(long id, OutputStream payload) throws Exception {
    StoredWitness stored = readWitnesses(new long[] {id}).get(0);
    if (stored == null) {
      return flaw == Flaw.INVENTS_ABSENT_RECORDS ? new StoredWitness(new byte[1]) : null;
    }
    Resource row = Rows.read(this, id).get(0);
    int half = row.payload().length / 2;
    int rest = row.payload().length - half;
    try {
      payload.write(row.payload(), 0, half);
      row = flaw == Flaw.HAS_NO_SNAPSHOT ? Rows.read(this, id).get(0) : row;
      payload.write(
          row.payload(), half, flaw == Flaw.DROPS_THE_LAST_BYTE ? Math.max(0, rest - 1) : rest);
    } catch (IOException failure) {
      if (flaw != Flaw.SWALLOWS_FAILURES) {
        throw failure;
      }
    }
    return stored;
  }
}
