package io.github.ulda4j.internal.session;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Decision;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Holds a session's output in its {@link Outbox} until the host agrees that it may leave.
 *
 * <p>A notification waits for the access policy, which is asked after the commit whether the
 * watcher may still read those resources. Any message waits while the {@link Login} is being
 * checked. Messages leave in order, and only this session waits. One question covers all that has
 * gathered during the one before, so a slow policy keeps up with a busy resource.
 */
final class OutputGate {
  /** All watchers' questions count as one caller's, so they leave plugin threads for commands. */
  private static final Object ALL_WATCHERS = new Object();

  /** A session remembers a trusted yes for this many resources, to bound its heap. */
  private static final int MAX_TRUSTED = 256;

  private final PipelineLock lock;
  private final Session session;
  private final @Nullable AccessPolicy policy;

  /**
   * Until when the policy's yes holds for each resource, with the oldest yes first. Only the one
   * question that is under way uses it.
   */
  private @Nullable Map<Long, Long> trustedUntil;

  OutputGate(Sessions sessions, Session session) {
    this.lock = sessions.lock;
    this.session = session;
    this.policy = sessions.settings.accessPolicy();
  }

  boolean mustHold(Message message) {
    return !session.login().maySend() || (policy != null && message.isNotification());
  }

  /** Works through the held messages. Call it when the first has been added. */
  void begin() {
    List<Message> held = session.outbox().held();
    AccessPolicy judge = policy;
    if (judge == null) {
      release(held.size());
      return;
    }
    lock.offload(
        task -> lock.environment().runPlugin(ALL_WATCHERS, task),
        session.onBehalf(() -> permits(judge, held)),
        permitted -> {
          if (permitted) {
            release(held.size());
          } else {
            refuse("the AccessPolicy no longer lets it read a record that it watched");
          }
        },
        failure -> {
          session.diagnostics().failed("The AccessPolicy", failure);
          refuse("the AccessPolicy failed to say if it may hear of a change");
        });
  }

  private void release(int count) {
    session
        .login()
        .whenFresh(
            () -> {
              boolean more = session.outbox().release(count, session.login().hasExpired());
              session.flush();
              if (more) {
                // A later step, since the login may answer at once.
                lock.run(this::begin);
              }
            });
  }

  private void refuse(String detail) {
    session.outbox().discardHeld();
    session.closeAfterOutput(CloseReason.REVOKED, detail);
    session.flush();
  }

  private boolean permits(AccessPolicy judge, List<Message> messages) throws Exception {
    Map<Long, Long> trusted = trustedUntil;
    List<Access.Entry> entries = latestOfEachResource(messages);
    long now = lock.now();
    if (trusted != null) {
      entries = entries.stream().filter(e -> trusted.getOrDefault(e.id(), now) - now <= 0).toList();
    }
    if (entries.isEmpty() || session.isClosed()) {
      return true;
    }
    Decision decision = judge.decide(session.access(entries, true));
    if (!decision.trustedFor().isZero()) {
      trust(entries, now + decision.trustedFor().toNanos());
    }
    return decision.denial().isEmpty();
  }

  private static List<Access.Entry> latestOfEachResource(List<Message> messages) {
    if (messages.size() == 1) {
      return messages.get(0).subjects();
    }
    Map<Long, Access.Entry> latest = new LinkedHashMap<>();
    messages.forEach(message -> message.subjects().forEach(entry -> latest.put(entry.id(), entry)));
    return List.copyOf(latest.values());
  }

  private void trust(Collection<Access.Entry> entries, long until) {
    Map<Long, Long> trusted = trustedUntil == null ? new LinkedHashMap<>() : trustedUntil;
    trustedUntil = trusted;
    for (Access.Entry entry : entries) {
      trusted.remove(entry.id());
      trusted.put(entry.id(), until);
      if (trusted.size() > MAX_TRUSTED) {
        trusted.remove(trusted.keySet().iterator().next());
      }
    }
  }
}
