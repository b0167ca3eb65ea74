package io.github.ulda4j.examples.sqlite;

import io.github.ulda4j.storage.StorageException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/**
 * Recognises another program's database under our file's name. It only reads, because a writer's
 * connection changes a file just by opening it.
 */
final class ForeignDatabase {
  /** Other programs set a version too, so ours is known by the table that every version has. */
  private static final String IS_BLANK_OR_OURS =
      """
      SELECT CASE user_version
        WHEN 0 THEN application_id = 0 AND NOT EXISTS (SELECT * FROM sqlite_schema)
        ELSE user_version > 0 AND 3 = (
          SELECT count(*) FROM pragma_table_info('resource')
          WHERE name IN ('id', 'witness', 'payload'))
        END
      FROM pragma_user_version, pragma_application_id""";

  private ForeignDatabase() {}

  /** Throws unless the file is absent, blank or ours. */
  static void refuse(Path file) throws SQLException {
    if (Files.notExists(file)) {
      return;
    }
    try {
      refuse(file.toUri());
    } catch (SQLiteException e) {
      if (e.getResultCode() != SQLiteErrorCode.SQLITE_READONLY_ROLLBACK) {
        throw e;
      }
      // A crash has left a journal that only a writer can roll back, so this read ignores it.
      refuse(Session.withoutLog(file));
    }
  }

  static void refuse(URI file) throws SQLException {
    try (Session reader = Session.readOnly(file)) {
      if (reader.number(IS_BLANK_OR_OURS) != 1) {
        throw StorageException.unavailable(
            DataFiles.DATABASE + " is another program's SQLite database, and was left as it is");
      }
    }
  }
}
