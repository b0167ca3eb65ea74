package io.github.ulda4j.simulation;

/** What can go wrong. Each run picks some of these, and a rate for each up to the one given. */
enum Fault {
  /** A thread, a plugin, a storage call or a poll takes a hundred times longer than usual. */
  HICCUP(0.1),
  NO_STORAGE_THREAD(0.2),
  DISK_IS_FULL(0.3),
  DISK_FAILS_TO_READ(0.2),
  READ_FAILS(0.15),
  WRITE_FINDS_NO_DATABASE(0.15),
  WRITE_FINDS_NO_ROOM(0.2),
  WRITE_IS_ROLLED_BACK(0.2),
  WRITE_FAILS_BEFORE_COMMIT(0.1),
  WRITE_FAILS_AFTER_COMMIT(0.1),
  WRITE_COMMITS_LATE(0.15),
  FEED_REORDERS(0.6),
  FEED_REPEATS(0.5),
  FEED_ECHOES_OWN_COMMIT(1),
  FEED_LOSES_COMMITS(0.15),
  PLUGIN_DENIES(0.1),
  POLICY_WITHDRAWS_A_WATCHED_RECORD(0.3),
  PLUGIN_THROWS(0.1),
  OBSERVER_THROWS(0.1),
  CLIENT_SENDS_MALFORMED_COMMAND(0.1),
  CLIENT_SENDS_BAD_WITNESS(0.15),
  CLIENT_NAMES_ABSENT_RECORD(0.1),
  CLIENT_BOTCHES_TRANSFER(0.6),
  CLIENT_CLOSES_SESSION(0.1),
  CLIENT_DISCONNECTS(0.1),
  CLIENT_STALLS_MID_PACKET(0.3),
  CLIENT_STOPS_READING(0.1),
  SERVER_CRASHES(0.5),
  SERVER_STOPS(0.5),
  SERVER_IS_FORCED_TO_STOP(0.5);

  final double highestRate;

  Fault(double highestRate) {
    this.highestRate = highestRate;
  }
}
