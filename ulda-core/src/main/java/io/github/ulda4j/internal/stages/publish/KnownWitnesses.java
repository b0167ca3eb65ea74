package io.github.ulda4j.internal.stages.publish;

import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The stored witnesses of watched resources, which spare an update its lookup. A client creates or
 * reads a resource before it updates it, and every later commit is published to its topic.
 *
 * <p>They are guesses, since another server may have just written. No write is refused because of
 * one, and a write that one lets through is a compare-and-set like any other.
 *
 * <p>Each lives in a slot that is overwritten in place, so a busy server leaves the collector
 * nothing to copy. When all slots are taken, they are handed on in turn.
 */
public final class KnownWitnesses {
  /** How guesses compare with what a lookup has found. */
  public enum Verdict {
    RIGHT,

    /** A resource has changed since it was learnt. */
    STALE,

    /**
     * Storage reports another size than it was given, as behind a decorator that compresses. Every
     * later guess would fail too.
     */
    OTHER_SIZE
  }

  private final Subscriptions subscriptions;
  private final long capacity;
  private final boolean withMetadata;
  private final List<Slot> slots = new ArrayList<>();
  private final Queue<Slot> free = new ArrayDeque<>();
  private int nextToEvict;
  private boolean disabled;

  /** {@code withMetadata} says whether storage compares owners and sizes too. */
  public KnownWitnesses(Subscriptions subscriptions, long capacity, boolean withMetadata) {
    this.subscriptions = subscriptions;
    this.capacity = capacity;
    this.withMetadata = withMetadata;
  }

  /** Keeps the witness of a resource that this server has read or written, if it is watched. */
  public void learn(Resource resource) {
    Topic topic = subscriptions.topic(resource.id());
    if (topic == null || disabled) {
      return;
    }
    Slot slot = topic.known();
    if (slot == null) {
      slot = vacantSlot();
      slot.id = topic.id;
      topic.assign(slot);
    }
    slot.set(resource);
    if (!Objects.equals(slot.owner, resource.owner())) {
      slot.owner = resource.owner();
    }
  }

  /** Returns a guess for each of these resources, or for none. */
  public List<StoredWitness> guess(long[] ids) {
    List<StoredWitness> guesses = new ArrayList<>(ids.length);
    for (long id : ids) {
      Topic topic = subscriptions.topic(id);
      Slot slot = disabled || topic == null ? null : topic.known();
      if (slot == null) {
        return List.of();
      }
      guesses.add(slot.get());
    }
    return guesses;
  }

  /** Returns the verdict on the first guess that is wrong, if any is. */
  public Verdict compare(List<StoredWitness> guesses, List<@Nullable StoredWitness> found) {
    for (int i = 0; i < guesses.size(); i++) {
      StoredWitness guess = guesses.get(i);
      StoredWitness stored = found.get(i);
      if (stored == null
          || !Arrays.equals(guess.witness(), stored.witness())
          || !Objects.equals(guess.owner(), stored.owner())
          || (guess.owner() != null && guess.version() != stored.version())) {
        return Verdict.STALE;
      }
      if (withMetadata && !Objects.equals(guess.metadata(), stored.metadata())) {
        return Verdict.OTHER_SIZE;
      }
    }
    return Verdict.RIGHT;
  }

  public void stopGuessing() {
    disabled = true;
  }

  private Slot vacantSlot() {
    if (!free.isEmpty()) {
      return free.remove();
    }
    if (slots.size() < capacity) {
      Slot slot = new Slot();
      slots.add(slot);
      return slot;
    }
    Slot evicted = slots.get(nextToEvict);
    nextToEvict = (nextToEvict + 1) % slots.size();
    return evicted;
  }

  /** What is known of one resource. */
  final class Slot {
    private final byte[] witness = new byte[ProtocolLimits.MAX_WITNESS];
    private int witnessLength;
    private int size;
    private long version;
    private @Nullable String owner;

    /** Not the topic, since the collector pays for each old object that points to a new one. */
    private long id;

    boolean isFor(long resource) {
      return id == resource;
    }

    /** Leaves the owner as it is, because a feed does not report it. */
    void set(Resource resource) {
      // Only a host can have stored a longer witness, and the guess is then merely wrong.
      witnessLength = Math.min(resource.witness().length, witness.length);
      System.arraycopy(resource.witness(), 0, witness, 0, witnessLength);
      size = resource.payload().length;
      version = resource.version();
    }

    void release() {
      id = Entry.NEW;
      owner = null;
      free.add(this);
    }

    private StoredWitness get() {
      Metadata metadata = withMetadata ? new Metadata(owner, size) : null;
      return new StoredWitness(Arrays.copyOf(witness, witnessLength), version, metadata);
    }
  }
}
