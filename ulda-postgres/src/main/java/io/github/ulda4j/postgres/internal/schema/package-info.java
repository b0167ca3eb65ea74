/** Creates and migrates the tables. The SQL is among this package's resources. */
@NullMarked
package io.github.ulda4j.postgres.internal.schema;

import org.jspecify.annotations.NullMarked;
