package io.github.ulda4j.internal.stages.publish;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.SharedCharge;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.RequestedAccess;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.storage.Change;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells each watcher about its share of a commit, in one notification. Watchers with the same share
 * get the same message, and the commit's bytes are charged once for all of them.
 */
public final class Publisher {
  /** More watchers than this are written to by a thread that has nothing else to do. */
  private static final int WIDE = 32;

  private final PipelineLock lock;
  private final Subscriptions subscriptions;
  private final Budget outbound;

  /** Past this many such threads the processors are busy, and more would not write any faster. */
  private final int mostHandedOff;

  private int handedOff;

  public Publisher(PipelineLock lock, Subscriptions subscriptions, Budget outbound) {
    this.lock = lock;
    this.subscriptions = subscriptions;
    this.outbound = outbound;
    mostHandedOff = Math.max(4, lock.environment().processors());
  }

  /** Notifies everyone but the author, and then forgets the deleted resources. */
  public void publish(List<Change> commit, @Nullable Session author) {
    address(commit, author).send();
  }

  /**
   * Publishes, and then runs a step. Writing to many sockets would delay this thread's other work,
   * so another does that. The step waits for it, which keeps a writer from outrunning its watchers.
   */
  public void publishThen(List<Change> commit, Session author, Runnable next) {
    Mailing mailing = address(commit, author);
    if (mailing.shares.size() > WIDE && handedOff < mostHandedOff) {
      handedOff++;
      lock.handOffEffects(
          mailing::send,
          () -> {
            handedOff--;
            next.run();
          });
    } else {
      mailing.send();
      next.run();
    }
  }

  private Mailing address(List<Change> commit, @Nullable Session author) {
    Map<Session, Share> shares = new HashMap<>();
    Share none = new Share(null, null, null);
    long bytes = 0;
    for (Change change : commit) {
      Topic topic = subscriptions.topic(change.id());
      if (topic == null) {
        continue;
      }
      topic.advance(change);
      boolean heard = false;
      for (Session watcher : topic.watchers()) {
        if (!watcher.equals(author)) {
          Share before = shares.getOrDefault(watcher, none);
          shares.put(watcher, before.with(change, topic.owner));
          heard = true;
        }
      }
      bytes += heard ? payloadFootprint(change) : 0;
      if (change instanceof Change.Deleted) {
        subscriptions.remove(topic);
      }
    }
    return new Mailing(shares, bytes, outbound);
  }

  /** Who gets which share of a commit. */
  private record Mailing(Map<Session, Share> shares, long payloadBytes, Budget outbound) {
    void send() {
      if (shares.isEmpty()) {
        return;
      }
      Set<Share> distinct = new HashSet<>(shares.values());
      long overhead = distinct.stream().mapToLong(Share::overhead).sum();
      SharedCharge charge = new SharedCharge(outbound, payloadBytes + overhead);
      shares.forEach(
          (watcher, share) -> {
            Message message = share.message(charge);
            if (message.content() instanceof Message.Changed || watcher.acceptsParts()) {
              watcher.send(message);
            } else {
              watcher.closeAfterOutput(CloseReason.CHANGE_TOO_LARGE);
            }
          });
    }
  }

  private static long payloadFootprint(Change change) {
    return HeapCost.footprint(Fragments.payloadLength(change));
  }

  /**
   * The changes that some watchers get, as a path from the empty share. Watchers who are at the
   * same share and watch the next resource move on to the same share, so equal shares are one
   * object.
   */
  private static final class Share {
    private final @Nullable Share before;
    private final @Nullable Change last;
    private final @Nullable String owner;
    private final int size;
    private @Nullable Share latestExtension;
    private @Nullable Message message;

    Share(@Nullable Share before, @Nullable Change last, @Nullable String owner) {
      this.owner = owner;
      this.before = before;
      this.last = last;
      this.size = before == null ? 0 : before.size + 1;
    }

    Share with(Change change, @Nullable String itsOwner) {
      if (latestExtension == null || requireNonNull(latestExtension.last).id() != change.id()) {
        latestExtension = new Share(this, change, itsOwner);
      }
      return latestExtension;
    }

    long overhead() {
      return HeapCost.MESSAGE + (long) size * HeapCost.ROW;
    }

    Message message(SharedCharge charge) {
      if (message == null) {
        List<Change> changes = new ArrayList<>(size);
        long footprint = overhead();
        for (Share share = this; share != null && share.last != null; share = share.before) {
          changes.add(share.last);
          footprint += payloadFootprint(share.last);
        }
        Collections.reverse(changes);
        message = new Message(Fragments.frame(changes), footprint, charge, this::describe);
      }
      return message;
    }

    /** Describes the changes to a policy, which is asked whether their watcher may read them. */
    private List<Access.Entry> describe() {
      List<Access.Entry> entries = new ArrayList<>(size);
      for (Share share = this; share != null && share.last != null; share = share.before) {
        Change change = share.last;
        Access.Stored stored =
            new RequestedAccess.StoredState(
                share.owner, Fragments.payloadLength(change), change.version());
        entries.add(new RequestedAccess.Item(Action.READ, change.id(), 0, Optional.of(stored)));
      }
      Collections.reverse(entries);
      return List.copyOf(entries);
    }
  }
}
