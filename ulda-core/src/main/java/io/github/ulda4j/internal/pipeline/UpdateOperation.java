package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.stages.publish.ChangeOrder;
import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An update or a mixed delete: look up the stored witnesses, verify, compare-and-set, announce. */
final class UpdateOperation extends WriteOperation {
  /** How often a write is tried while other servers keep changing its resources first. */
  private static final int MAX_ROUNDS = 4;

  /** Where the witnesses that the write is verified against came from. */
  private enum Source {
    /** From {@link RecentWitnesses}. They may let the write through, but never refuse it. */
    GUESSED,
    LOOKED_UP
  }

  private List<StoredWitness> stored = List.of();
  private Source source = Source.GUESSED;

  /** How often the witnesses have been looked up. */
  private int rounds;

  UpdateOperation(Request request, List<Entry> entries) {
    super(request, entries);
  }

  @Override
  void write() {
    stored = context.recent.take(ids);
    if (stored.isEmpty()) {
      startRound();
    } else {
      verify();
    }
  }

  private void startRound() {
    rounds++;
    source = Source.LOOKED_UP;
    stored = new ArrayList<>(ids.length);
    lookUp();
  }

  /** A staged write is looked up 64 resources at a time, between everyone else's lookups. */
  private void lookUp() {
    long[] group =
        Arrays.copyOfRange(
            ids, stored.size(), Math.min(ids.length, stored.size() + ProtocolLimits.MAX_ENTRIES));
    reserveReadRoom(
        context.readMemory,
        (long) HeapCost.ROW * group.length,
        context.settings.nanos(Timeout.READ_WAIT),
        room ->
            context.storage.readWitnesses(
                group, found -> resume(() -> collect(found)), failure -> failBeforeWrite()));
  }

  private void collect(List<@Nullable StoredWitness> found) throws Refusal {
    releaseReadRoom();
    for (StoredWitness witness : found) {
      if (witness == null) {
        throw Refusal.of(ErrorCode.NOT_FOUND);
      }
      stored.add(witness);
    }
    if (stored.size() < ids.length) {
      lookUp();
    } else {
      verify();
    }
  }

  private void verify() {
    context.lock.offload(
        context.verification.executor(),
        () -> context.verification.verify(session.principal(), entries, stored),
        batch -> resume(() -> apply(batch)),
        failure -> {
          if (failure instanceof Refusal refusal) {
            resume(source == Source.GUESSED ? this::startRound : () -> refuse(refusal));
          } else {
            pluginFailed("A verifier", failure);
          }
        });
  }

  private void apply(List<Mutation> batch) {
    ChangeOrder.Claim claim = claimOrder(ids);
    context.storage.apply(
        context.order.markOwn(batch),
        bytes,
        applied -> resume(applied ? () -> awaitOrder(claim) : this::retry),
        this::writeFailed);
  }

  private void retry() throws Refusal {
    releaseOrder();
    if (rounds == MAX_ROUNDS) {
      throw Refusal.of(ErrorCode.CONFLICT);
    }
    startRound();
  }

  private void awaitOrder(ChangeOrder.Claim claim) {
    long[] versions = new long[ids.length];
    Arrays.setAll(versions, i -> stored.get(i).version());
    claim.found(versions, () -> committed(ids, this::announce));
  }

  private void announce() {
    List<Change> commit = new ArrayList<>(ids.length);
    for (int i = 0; i < ids.length; i++) {
      Entry entry = entries.get(i);
      byte[] payload = entry.payload();
      long version = stored.get(i).version() + 1;
      if (payload == null) {
        commit.add(new Change.Deleted(entry.id(), version));
      } else {
        commit.add(new Change.Updated(new Resource(entry.id(), entry.witness(), payload, version)));
        subscribe(entry.id(), version);
      }
    }
    if (context.verification.isBuiltIn()) {
      context.recent.remember(commit);
    }
    context.publisher.publish(commit, session);
    succeed(new Reply.Ok());
  }
}
