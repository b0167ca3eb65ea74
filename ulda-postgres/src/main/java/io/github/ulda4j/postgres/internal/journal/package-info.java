/** The journal's consumers. journal.sql explains how entries are stored and numbered. */
@NullMarked
package io.github.ulda4j.postgres.internal.journal;

import org.jspecify.annotations.NullMarked;
