#pragma once

#include <string>

#include "duck/instance.h"
#include "storage/object_store.h"

// An overview of Parquet I/O, which is all in this folder.
//
// DuckDB decodes and encodes nested columns, and runs most codecs. Everything else is done here,
// because a Delta table needs what DuckDB's own scan and COPY cannot give: deletion vectors,
// columns matched by field id, Spark's types and calendars, exact statistics for the log, and
// rewrites that leave unchanged columns encoded. All bytes pass through the ObjectStore, which
// file_system presents to DuckDB's reader.
//
// Reading
//   1. scan_function is the table function that a plan's scan becomes. With filters, it turns the
//      query's conditions into predicates that skip whole files.
//   2. scan_queue opens the remaining files, and hands their row groups to the threads in order.
//      In a bucket it works ahead of them, on the I/O threads and through prefetching_reader.
//   3. parquet_input opens one file. DuckDB's reader never sees the footer as it is stored:
//      - parquet_footer restates the parts of a schema that DuckDB would misread, such as the older
//        layouts of a list;
//      - trusted_statistics drops the bounds, null counts and Bloom filters that could make it skip
//        a row group wrongly;
//      - page_transcoder moves the chunks that it cannot decode past the end of the file, and
//        serves them from there as plain pages.
//   4. parquet_layout matches the file's columns to those that the query wants, and conversion
//      turns each batch into the wanted types. A filter goes down into DuckDB's reader only for a
//      column that needs no conversion, since the reader compares the stored values.
//   5. If every wanted column is flat, DuckDB's reader only says which row groups to skip, and the
//      folder flat reads the others:
//      - flat_cursor has each column_filter narrow a list of rows, and then has chunk_reader make
//        vectors of the rows that are left;
//      - page_sequence finds the pages that hold those rows, and page_decoder gives each a form in
//        which any row can be read at once;
//      - chunk_cache keeps the decoded pages of the chunks that more than one query reads.
//
// Writing
//   1. write_function is the sink of a query. It deals the rows out to partitions on every thread.
//   2. partition_writer gathers a partition's rows into row groups, and ends each file at its
//      target size. Many more threads may sync files than may encode them, because a file system
//      makes one flush of the syncs that it gets at once.
//   3. row_group_encoder makes an EncodedRowGroup, which is a list of finished column chunks. A
//      flat column goes through column_encoder and chunk_pages in one pass, where DuckDB's writer
//      takes three. A nested column goes through DuckDB's writer, into memory (parquet_format).
//   4. parquet_output lays the chunks out, writes the footer, and gives the log its statistics.
//
// Rewriting, for UPDATE, DELETE, MERGE and a plain OPTIMIZE
//   file_editor makes new files from old ones, outside any query. edit_plan divides their row
//   groups into tasks, and copyable_chunks says which chunks can be copied byte for byte. edit_task
//   decodes the other chunks, drops rows or changes them (stored_patch), and encodes them again. So
//   one row group can mix chunks that were copied, encoded here and encoded by DuckDB, which is why
//   Lochan lays out the files itself. In a bucket, edit_prefetcher fetches ahead of the tasks.
//
// single_files has the work on one file that needs no query.
namespace lochan::engine::duck {

// The path by which DuckDB reads a location through the ObjectStore. In a bucket each call gives a
// new path, and the handles that are open on one path share their reader.
std::string StorePath(const std::string& location);
// What a handle on such a path reads. For a bucket it is a PrefetchingReader.
std::shared_ptr<storage::ObjectReader> ReaderOf(duckdb::FileHandle& handle);

void RegisterScan(Instance& database);
void RegisterWriter(Instance& database);

}  // namespace lochan::engine::duck
