package io.github.ulda4j.simulation;

import io.github.ulda4j.Limit;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.internal.router.ServerAdministration;

/** Assigns records and erases owners through a server's real administration, while clients work. */
record Administrator(World world, Catalog catalog) {
  void visit(Server server) {
    // Without a feed a call blocks for its records' turn, which a run's one thread cannot do.
    boolean mayBlock =
        !world.scenario.hasFeed && server.router.usage().get(Limit.QUEUE_SLOTS).used() > 0;
    if (server.isGone() || server.isStopping() || mayBlock) {
      return;
    }
    Administration administration = new ServerAdministration(() -> server.router);
    String owner = world.dice.pick(Owners.NAMES);
    server.isAdministered = true;
    if (world.dice.oneIn(4)) {
      if (administration.erase(owner) > 0) {
        world.note(Milestone.OWNER_ERASED);
      }
      world.check(
          administration.usage(owner).records() == 0, Rule.USAGE_IS_THE_SUM_OF_THE_ROWS, owner);
    } else if (administration.assign(owner, pick(server.database)) > 0) {
      world.note(Milestone.RECORD_ASSIGNED);
    }
    server.isAdministered = false;
  }

  /** The newest record may be one whose creator has not been answered yet. */
  private long[] pick(Database database) {
    return world.dice.oneIn(3) ? new long[] {database.newestId()} : catalog.pick(2);
  }
}
