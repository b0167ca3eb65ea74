package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds what is stored of a command's resources, as its session may see them. A staged write is
 * looked up 64 resources at a time, between everyone else's lookups.
 */
final class Lookup {
  private final Operation operation;
  private final PipelineContext context;
  private final Operation.Step next;

  /** In the order of the command's IDs, with null for a resource that is absent or hidden. */
  private final List<@Nullable StoredWitness> found;

  Lookup(Operation operation, List<@Nullable StoredWitness> found, Operation.Step next) {
    this.operation = operation;
    this.context = operation.context;
    this.found = found;
    this.next = next;
  }

  void askStorage() {
    long[] ids = operation.ids;
    long[] group =
        Arrays.copyOfRange(
            ids, found.size(), Math.min(ids.length, found.size() + ProtocolLimits.MAX_ENTRIES));
    operation.reserveReadMemory(
        (long) HeapCost.ROW * group.length,
        reservation ->
            operation
                .storage()
                .readWitnesses(
                    group,
                    answer -> operation.resume(() -> collect(answer)),
                    failure -> operation.storageFailed()));
  }

  private void collect(List<@Nullable StoredWitness> answer) throws Refusal {
    operation.releaseReadMemory();
    for (StoredWitness stored : answer) {
      if (context.owners.lacksOwner(stored)) {
        context.diagnostics.failed(
            "Storage",
            StorageException.unknown("readWitnesses returned no Metadata, which ownership needs"));
        throw Refusal.of(ErrorCode.STORAGE_ERROR, RefusalReason.STORAGE_FAILED);
      }
      boolean hidden = stored != null && context.owners.hides(stored.owner(), operation.session);
      operation.foundHidden |= hidden;
      found.add(hidden ? null : stored);
    }
    if (found.size() < operation.ids.length) {
      askStorage();
    } else {
      next.run();
    }
  }
}
