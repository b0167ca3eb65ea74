package io.github.ulda4j.internal.transfer;

import io.github.ulda4j.Access;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.internal.stages.publish.Subscriptions;
import io.github.ulda4j.storage.StoredWitness;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The snapshot that each session's large read is served from. Readers of a version share one. */
final class Pins {
  private static final String DESCRIPTION = "the snapshot of a large read";

  private final PipelineLock lock;

  private final Subscriptions subscriptions;
  private final OpenTransfers transfers;
  private final Spool spool;
  private final long lifetimeNanos;

  /** A host's verifier may let a witness stay or come back, and then it names no one version. */
  private final boolean witnessesNameVersions;

  private final Map<Session, Pin> pins = new HashMap<>();
  private final Map<Long, Snapshot> latest = new HashMap<>();

  Pins(
      PipelineLock lock,
      Settings settings,
      Subscriptions subscriptions,
      OpenTransfers transfers,
      Spool spool) {
    this.lock = lock;

    this.subscriptions = subscriptions;
    this.transfers = transfers;
    this.spool = spool;
    lifetimeNanos = settings.nanos(Timeout.PIN);
    witnessesNameVersions = WitnessVerifier.compactV1().equals(settings.witnessVerifier());
  }

  /** Whether someone has pinned a version of the resource that may still be the stored one. */
  boolean mayShare(long id) {
    return latest.containsKey(id);
  }

  /** Returns the snapshot of what storage has just reported, which the caller must release. */
  @Nullable Snapshot share(long id, StoredWitness stored) {
    assert lock.isHeld();
    Snapshot snapshot = latest.get(id);
    // A deletion ends subscriptions, and an import may bring the witness back with another payload.
    if (snapshot != null
        && snapshot.is(stored)
        && snapshot.readers.stream().anyMatch(reader -> subscriptions.watches(reader, id))) {
      snapshot.retain();
      return snapshot;
    }
    latest.remove(id);
    return null;
  }

  /** Pins a snapshot for a session that has its first fragment, unless that was all of it. */
  void pin(Session session, Snapshot snapshot, Access.Entry subject) {
    assert lock.isHeld() && !pins.containsKey(session);
    if (snapshot.size <= ProtocolLimits.MAX_FRAGMENT || session.hasEnded()) {
      return;
    }
    Pin pin = new Pin(session, snapshot, subject);
    pins.put(session, pin);
    transfers.add(pin);
    snapshot.retain();
    snapshot.readers.add(session);
    if (witnessesNameVersions) {
      latest.put(snapshot.id(), snapshot);
    }
  }

  /** Returns what the policy was shown of the pinned resource, if this read continues it. */
  Access.Entry subjectOf(Session session, Command.ReadFragment read) throws Refusal {
    return continuedBy(session, read).subject;
  }

  private Pin continuedBy(Session session, Command.ReadFragment read) throws Refusal {
    assert lock.isHeld();
    Pin pin = pins.get(session);
    if (pin == null) {
      throw Refusal.of(ErrorCode.INVALID_REQUEST, RefusalReason.NO_TRANSFER);
    }
    Refusal.requireValid(pin.snapshot.id() == read.id() && pin.offset == read.offset());
    return pin;
  }

  /** Reads the next fragment of the session's pin, and runs one of the two steps. */
  void next(
      Session session,
      Command.ReadFragment read,
      Consumer<Reply> onRead,
      Consumer<Refusal> onRefused)
      throws Refusal {
    Pin pin = continuedBy(session, read);
    Refusal gone = Refusal.of(ErrorCode.INVALID_REQUEST, RefusalReason.NO_TRANSFER);
    pin.snapshot.read(
        pin.offset,
        fragment -> {
          if (pin.isOpen()) {
            pin.advance(fragment.piece().payload().length);
            onRead.accept(fragment);
          } else {
            onRefused.accept(gone);
          }
        },
        failure -> {
          if (pin.isOpen()) {
            spool.reportFailure(failure);
            onRefused.accept(Refusal.of(ErrorCode.STORAGE_ERROR, RefusalReason.SPOOL_FAILED));
          } else {
            onRefused.accept(gone);
          }
        });
  }

  void release(Session session) {
    assert lock.isHeld();
    Pin pin = pins.remove(session);
    if (pin != null) {
      pin.deadline.cancel();
      transfers.remove(pin);
      Snapshot snapshot = pin.snapshot;
      snapshot.readers.remove(session);
      if (snapshot.readers.isEmpty()) {
        latest.remove(snapshot.id(), snapshot);
      }
      snapshot.release();
    }
  }

  private final class Pin implements OpenTransfer {
    final Session session;
    final Snapshot snapshot;
    final Access.Entry subject;
    final PipelineLock.Alarm deadline;
    int offset = ProtocolLimits.MAX_FRAGMENT;

    Pin(Session session, Snapshot snapshot, Access.Entry subject) {
      this.subject = subject;
      this.session = session;
      this.snapshot = snapshot;
      this.deadline = lock.after(lifetimeNanos, this::expire);
    }

    boolean isOpen() {
      return equals(pins.get(session));
    }

    void advance(int bytes) {
      offset += bytes;
      transfers.moved(this, bytes);
      if (offset == snapshot.size) {
        discard();
      }
    }

    private void expire() {
      session.diagnostics().expired(DESCRIPTION, Timeout.PIN);
      discard();
    }

    @Override
    public Session session() {
      return session;
    }

    @Override
    public long held(Budget budget) {
      int readers = snapshot.readers.size();
      return (snapshot.held(budget) + readers - 1) / readers;
    }

    @Override
    public String description() {
      return DESCRIPTION;
    }

    @Override
    public void discard() {
      release(session);
    }
  }
}
