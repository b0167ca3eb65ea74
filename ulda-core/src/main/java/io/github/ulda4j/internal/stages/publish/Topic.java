package io.github.ulda4j.internal.stages.publish;

import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.storage.Change;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A resource that has watchers. All of them know it at the same version. */
final class Topic {
  final long id;
  long version;

  /** A feed does not report owners, and a policy needs this one to judge the watchers. */
  @Nullable String owner;

  /** It may have been handed on since. */
  private KnownWitnesses.@Nullable Slot slot;

  /** Most resources have one watcher, and a set would double what that subscription costs. */
  private @Nullable Session only;

  private @Nullable Set<Session> several;

  /** A set keeps its largest table, so it is rebuilt when it is down to a quarter of this. */
  private int peak;

  Topic(long id, long version) {
    this.id = id;
    this.version = version;
  }

  KnownWitnesses.@Nullable Slot known() {
    return slot != null && slot.isFor(id) ? slot : null;
  }

  void assign(KnownWitnesses.Slot slot) {
    this.slot = slot;
  }

  boolean has(Session session) {
    return several == null ? session.equals(only) : several.contains(session);
  }

  /** Returns whether the session is new here. */
  boolean add(Session session) {
    if (several != null) {
      return several.add(session);
    }
    if (only == null) {
      only = session;
      return true;
    }
    if (session.equals(only)) {
      return false;
    }
    several = new HashSet<>(4);
    several.add(only);
    several.add(session);
    only = null;
    return true;
  }

  /** Brings it to the version that a commit has made. */
  void advance(Change change) {
    version = change.version();
    KnownWitnesses.Slot known = known();
    if (known != null && change instanceof Change.Updated updated) {
      known.set(updated.resource());
    }
  }

  /** Returns whether the session was here. */
  boolean remove(Session session) {
    boolean was = removeWatcher(session);
    if (isEmpty()) {
      clear();
    }
    return was;
  }

  private boolean removeWatcher(Session session) {
    if (several != null) {
      peak = Math.max(peak, several.size());
      boolean was = several.remove(session);
      if (several.size() == 1) {
        only = several.iterator().next();
        several = null;
        peak = 0;
      } else if (several.size() < peak / 4) {
        several = new HashSet<>(several);
        peak = several.size();
      }
      return was;
    }
    boolean was = session.equals(only);
    only = was ? null : only;
    return was;
  }

  void clear() {
    only = null;
    several = null;
    KnownWitnesses.Slot known = known();
    slot = null;
    if (known != null) {
      known.release();
    }
  }

  boolean isEmpty() {
    return only == null && several == null;
  }

  Collection<Session> watchers() {
    if (several != null) {
      return several;
    }
    return only == null ? List.of() : List.of(only);
  }
}
