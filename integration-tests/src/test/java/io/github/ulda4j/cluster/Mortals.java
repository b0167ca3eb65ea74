package io.github.ulda4j.cluster;

import static io.github.ulda4j.cluster.Ledger.require;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * Records that expire in a moment unless they are renewed, beside those of the {@link History}. It
 * checks that no expired record is returned, and that no renewed one is lost.
 *
 * <p>The servers give every write a day to live, and a trigger shortens that for this owner's new
 * records. The database runs on this machine, so its clock is ours.
 */
final class Mortals {
  static final String OWNER = "mortal";

  private static final int LIFE_MILLIS = 300;
  private static final String SHORTEN =
      """
      CREATE OR REPLACE FUNCTION shorten_life() RETURNS trigger
        LANGUAGE plpgsql SET search_path FROM CURRENT AS $$ BEGIN
          new.expires_millis := ulda_now_millis() + %d;
          new.expiry_check := new.expires_millis;
          RETURN new;
        END $$;
      CREATE OR REPLACE TRIGGER shorten_life BEFORE INSERT ON ulda_resources
        FOR EACH ROW WHEN (new.owner = '%s') EXECUTE FUNCTION shorten_life()"""
          .formatted(LIFE_MILLIS, OWNER);

  private final Cluster cluster;
  private final Queue<Long> renewed = new ConcurrentLinkedQueue<>();
  private final Queue<Long> expired = new ConcurrentLinkedQueue<>();

  Mortals(Cluster cluster) {
    this.cluster = cluster;
    cluster.database.execute(SHORTEN);
  }

  /** Creates a record, tries to renew it through any server at about its end, and reads it. */
  void liveOneLife(Random random) {
    try (UldaClient creator = connect(random);
        UldaClient renewer = connect(random)) {
      if (creator != null && renewer != null) {
        liveOneLife(random, creator, renewer);
      }
    } catch (ConnectionRefusedException stopping) {
      // The next life picks other servers.
    }
  }

  private void liveOneLife(Random random, UldaClient creator, UldaClient renewer) {
    OwnedRecord record = OwnedRecord.random();
    long earliestEnd = System.currentTimeMillis() + LIFE_MILLIS;
    Reply created = creator.call(Command.create(List.of(record.current())));
    long latestEnd = System.currentTimeMillis() + LIFE_MILLIS;
    if (!created.isOk()) {
      return;
    }
    long id = created.ids().get(0);
    record.created(id);

    pauseUntil(earliestEnd + LIFE_MILLIS / 2 - random.nextInt(LIFE_MILLIS * 3 / 2));
    long sentAt = System.currentTimeMillis();
    Outcome renewal = Outcome.of(renewer.call(Command.update(List.of(record.advance()))));
    require(renewal != Outcome.OK || sentAt < latestEnd, "an expired record was renewed", id);
    require(
        renewal != Outcome.NOT_FOUND || System.currentTimeMillis() >= earliestEnd,
        "a record expired early",
        id);

    pauseUntil(latestEnd);
    Outcome read = Outcome.of(creator.call(Command.read(id)));
    if (renewal == Outcome.OK) {
      require(read != Outcome.NOT_FOUND, "a renewed record was lost", id);
      renewed.add(id);
    } else if (renewal.isRefusal()) {
      require(read != Outcome.OK, "an expired record was returned", id);
      expired.add(id);
    }
  }

  /** Whether there has been a record of each fate, without which the checks would say little. */
  boolean hasSeenBothFates() {
    return !renewed.isEmpty() && !expired.isEmpty();
  }

  /** Waits until all that was not renewed is deleted. */
  void awaitSwept() {
    String unrenewed = "ulda_resources WHERE version = 0 AND owner = '" + OWNER + "'";
    cluster.awaitThat(
        "the expired records are deleted", () -> cluster.database.count(unrenewed) == 0);
  }

  void verify() {
    awaitSwept();
    renewed.forEach(id -> require(isStored(id), "a renewed record was lost", id));
    expired.forEach(id -> require(!isStored(id), "a refused renewal took effect", id));
  }

  private boolean isStored(long id) {
    return cluster.database.count("ulda_resources WHERE id = " + id) == 1;
  }

  /** Returns null if the chosen server is down. */
  private UldaClient connect(Random random) {
    Server server = cluster.server(random.nextInt(cluster.servers.size()));
    return server.url().map(url -> Login.as(OWNER, url).connect()).orElse(null);
  }

  private static void pauseUntil(long millis) {
    while (System.currentTimeMillis() < millis) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(1));
    }
  }
}
