package io.github.ulda4j.internal.transfer;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.budget.WriteLimits;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.settings.Settings;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The open upload of each session. A refused append or part takes its upload with it. */
final class Uploads {
  private static final int TOKEN_BYTES = 16;

  final PipelineLock lock;
  final Budgets budgets;
  final Spool spool;
  private final Settings settings;

  private final WriteLimits writeLimits;
  final Budget staging;
  private final OpenTransfers transfers;
  private final Map<Session, Upload> open = new HashMap<>();

  Uploads(
      PipelineLock lock,
      Settings settings,
      WriteLimits writeLimits,
      Budgets budgets,
      OpenTransfers transfers,
      Spool spool) {
    this.lock = lock;

    this.settings = settings;
    this.writeLimits = writeLimits;
    this.budgets = budgets;
    this.staging = budgets.get(Limit.STAGING_BYTES);
    this.transfers = transfers;
    this.spool = spool;
  }

  /** Opens an upload and returns its token. */
  String begin(Session session, Command.Begin begin) throws Refusal {
    assert lock.isHeld();
    if (open.containsKey(session)) {
      throw Refusal.of(ErrorCode.TOO_LARGE, RefusalReason.UPLOAD_OPEN);
    }
    if (begin.action() == Action.CREATE && begin.count() > ProtocolLimits.MAX_ENTRIES) {
      throw Refusal.overProtocolLimit();
    }
    for (Limit limit : List.of(Limit.UPLOAD_ENTRIES, Limit.QUEUE_SLOTS)) {
      if (begin.count() > budgets.limit(limit)) {
        throw Refusal.over(limit);
      }
    }
    discardOthersFor(session, HeapCost.MESSAGE);
    Reservation reservation = staging.reserve(HeapCost.MESSAGE);
    byte[] random = new byte[TOKEN_BYTES];
    lock.environment().randomBytes(random);
    String token = HexFormat.of().formatHex(random);
    PipelineLock.Alarm deadline = lock.after(settings.nanos(Timeout.UPLOAD), () -> expire(session));
    Upload upload =
        new Upload(
            this, session, token, deadline, writeLimits.tally(begin.action()), begin, reservation);
    open.put(session, upload);
    transfers.add(upload);
    return token;
  }

  /** Whether an append or a part would go to a file. One of the wrong shape never does. */
  boolean spools(Session session, Command.Transfer step) throws Refusal {
    Upload upload = find(session, tokenOf(step));
    return upload.expects(step) && upload.spools(step);
  }

  /** Accepts an append or a part, and returns what must be written before it is answered. */
  Upload.@Nullable Spill stage(Session session, Command.Transfer step) throws Refusal {
    Upload upload = find(session, tokenOf(step));
    long bytes = 0;
    try {
      if (step instanceof Command.Append append) {
        upload.append(append);
        for (Entry entry : append.entries()) {
          bytes += entry.witness().length + entry.size();
        }
      } else if (step instanceof Command.Part part) {
        upload.accept(part);
        bytes = part.piece().size();
      }
    } catch (Refusal refusal) {
      discard(session);
      throw refusal;
    }
    transfers.moved(upload, bytes);
    return upload.takeSpill();
  }

  /** Returns the token of an append or a part. */
  static String tokenOf(Command.Transfer step) {
    return step instanceof Command.Part part ? part.token() : ((Command.Append) step).token();
  }

  boolean suitsSpool(long payloadBytes) {
    return spool.suits(payloadBytes, staging);
  }

  void discardOthersFor(Session session, long bytes) {
    transfers.discardFor(staging, session, bytes);
  }

  /** Spends the token. The caller must now {@linkplain Upload#release() release} the upload. */
  Upload take(Session session, String token) throws Refusal {
    Upload upload = find(session, token);
    forget(upload);
    return upload;
  }

  private void forget(Upload upload) {
    open.remove(upload.session());
    transfers.remove(upload);
    upload.deadline.cancel();
  }

  /** Drops the session's upload if this is its token. */
  void spoil(Session session, @Nullable String token) {
    assert lock.isHeld();
    Upload upload = open.get(session);
    if (upload != null && upload.token.equals(token)) {
      discard(session);
    }
  }

  /**
   * Drops the upload that an oversized append or part was meant for.
   *
   * @throws Refusal if the step would have been invalid at any size
   */
  void spoilOversized(Session session, Command step) throws Refusal {
    if (step instanceof Command.Append append) {
      drop(session, append.token()).checkShape(append.entries());
    } else if (step instanceof Command.Part part) {
      drop(session, part.token()).checkShape(part);
    }
  }

  private Upload drop(Session session, String token) throws Refusal {
    Upload upload = find(session, token);
    discard(session);
    return upload;
  }

  private void expire(Session session) {
    session.diagnostics().expired("an upload", Timeout.UPLOAD);
    discard(session);
  }

  void discard(Session session) {
    assert lock.isHeld();
    Upload upload = open.get(session);
    if (upload != null) {
      forget(upload);
      upload.release();
    }
  }

  Upload find(Session session, String token) throws Refusal {
    assert lock.isHeld();
    Upload upload = open.get(session);
    if (upload == null || !upload.token.equals(token)) {
      throw Refusal.of(ErrorCode.INVALID_REQUEST, RefusalReason.NO_TRANSFER);
    }
    return upload;
  }
}
