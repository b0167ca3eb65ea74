package io.github.ulda4j.internal.stages.transfer;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.budget.WriteLimits;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.Command;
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
public final class Uploads {
  private static final int TOKEN_BYTES = 16;

  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final Settings settings;
  private final WriteLimits writeLimits;
  private final Budget staging;
  private final Map<Session, Upload> open = new HashMap<>();

  public Uploads(
      PipelineLock lock,
      Diagnostics diagnostics,
      Settings settings,
      WriteLimits writeLimits,
      Budget staging) {
    this.lock = lock;
    this.diagnostics = diagnostics;
    this.settings = settings;
    this.writeLimits = writeLimits;
    this.staging = staging;
  }

  /** Opens an upload and returns its token. */
  public String begin(Session session, Command.Begin begin) throws Refusal {
    assert lock.isHeld();
    if (open.containsKey(session)
        || (begin.action() == Action.CREATE && begin.count() > ProtocolLimits.MAX_ENTRIES)) {
      throw Refusal.of(ErrorCode.TOO_LARGE);
    }
    for (Limit limit : List.of(Limit.UPLOAD_ENTRIES, Limit.QUEUE_SLOTS)) {
      if (begin.count() > settings.limit(limit)) {
        throw Refusal.over(limit);
      }
    }
    Reservation room = staging.reserve(HeapCost.MESSAGE);
    byte[] random = new byte[TOKEN_BYTES];
    lock.environment().randomBytes(random);
    String token = HexFormat.of().formatHex(random);
    PipelineLock.Alarm deadline = lock.after(settings.nanos(Timeout.UPLOAD), () -> expire(session));
    open.put(
        session,
        new Upload(token, deadline, settings, writeLimits.tally(begin.action()), begin, room));
    return token;
  }

  public void append(Session session, Command.Append append) throws Refusal {
    Upload upload = find(session, append.token());
    try {
      upload.append(append.entries());
    } catch (Refusal refusal) {
      discard(session);
      throw refusal;
    }
  }

  public void part(Session session, Command.Part part) throws Refusal {
    Upload upload = find(session, part.token());
    try {
      lock.afterUnlock(upload.accept(part));
    } catch (Refusal refusal) {
      discard(session);
      throw refusal;
    }
  }

  /** Spends the token. The caller now owns the upload's {@linkplain Upload#room() room}. */
  public Upload take(Session session, String token) throws Refusal {
    Upload upload = find(session, token);
    open.remove(session);
    upload.deadline.cancel();
    return upload;
  }

  /** Drops the session's upload if this is its token. */
  public void spoil(Session session, @Nullable String token) {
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
  public void spoilOversized(Session session, Command step) throws Refusal {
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
    diagnostics.expired("an upload", Timeout.UPLOAD);
    discard(session);
  }

  public void discard(Session session) {
    assert lock.isHeld();
    Upload upload = open.remove(session);
    if (upload != null) {
      upload.deadline.cancel();
      upload.room().release();
    }
  }

  public Upload find(Session session, String token) throws Refusal {
    assert lock.isHeld();
    Upload upload = open.get(session);
    if (upload == null || !upload.token.equals(token)) {
      throw Refusal.of(ErrorCode.INVALID_REQUEST);
    }
    return upload;
  }
}
