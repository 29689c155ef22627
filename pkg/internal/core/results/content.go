package results

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// Content is what one artifact holds. Its JSON is stored, so that no artifact is downloaded twice.
type Content struct {
	Records []Record `json:"records,omitempty"`
	// Job is the artifact's sweepgate-job.json, if it has one. JobProblem says why that file cannot be read.
	Job        *JobFile `json:"job,omitempty"`
	JobProblem string   `json:"job_problem,omitempty"`
	// Workload is set if the artifact is a single file of a workload.
	Workload *WorkloadFile `json:"workload,omitempty"`
	// Problems name the files that cannot be read.
	Problems []string `json:"problems,omitempty"`
	// Size is in bytes: zipped or unpacked, whichever is more.
	Size int64 `json:"size,omitempty"`
}

// file is a JSON file of an artifact or folder. Its name starts with the artifact's.
type file struct {
	name string
	open func() (io.ReadCloser, error)
}

func isJSON(name string) bool { return strings.HasSuffix(name, ".json") }

// unreadable returns the content of an artifact that cannot be read at all.
func unreadable(name string, err error) Content {
	return Content{Problems: []string{problemWith(name, err)}}
}

// problemWith says why an artifact or a file cannot be read, and what to do.
func problemWith(name string, err error) string {
	if errors.Is(err, errExpired) {
		return fmt.Sprintf("The artifact %s has expired. Run the sweep again.", quote(name))
	}
	if errors.Is(err, errPastLimit) {
		return fmt.Sprintf("%s cannot be read: %s. Upload less, or split the sweep.", quote(name), err)
	}
	return fmt.Sprintf("%s cannot be read: %s. Fix the step that writes it, and run the sweep again. A row looks like %s.", quote(name), err, exampleRow)
}

// contentOf reads a downloaded artifact: a zip, or a single file.
func contentOf(artifact string, data []byte) (content Content) {
	if source := sourceOf(artifact); source != (Source{}) {
		content.Workload = new(decodeWorkloadFile(source, data))
	} else if files, err := unzip(artifact, data); err != nil {
		content = unreadable(artifact, err)
	} else {
		content = readFiles(artifact, files)
	}
	content.Size = max(content.Size, int64(len(data)))
	return content
}

func unzip(artifact string, data []byte) (files []file, err error) {
	if isZip := bytes.HasPrefix(data, []byte("PK")); !isZip {
		return []file{{artifact, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}}, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("it is not a valid zip")
	}
	if len(archive.File) > maxFiles {
		return nil, tooMany(maxFiles, "file")
	}
	for _, entry := range archive.File {
		if isJSON(entry.Name) {
			files = append(files, file{artifact + "/" + entry.Name, entry.Open})
		}
	}
	return files, nil
}

// readFiles reads an artifact's JSON files, until one of them passes a limit.
func readFiles(artifact string, files []file) (content Content) {
	if len(files) == 0 {
		return unreadable(artifact, errors.New("it holds no JSON file"))
	}
	for _, one := range files {
		err := content.read(one)
		if err != nil {
			content.Problems = append(content.Problems, problemWith(storable(one.name), err))
		}
		if errors.Is(err, errPastLimit) {
			content.Records = nil
			break
		}
	}
	content.Problems = capped(content.Problems, "problem")
	return content
}

func (c *Content) read(one file) error {
	if c.Size > maxTotal {
		return errTotalSize
	}
	stream, err := one.open()
	if err != nil {
		return errors.New("it does not open")
	}
	defer stream.Close()
	data, err := readAtMost(stream, maxFile, errFileSize)
	c.Size += int64(len(data))
	if err != nil {
		return err
	}
	if path.Base(one.name) == JobFileName {
		c.Job, c.JobProblem = decodeJobFile(data)
		return nil
	}
	return eachObject(data, func(o object) error {
		if c.Records = append(c.Records, o.records(storable(one.name))...); len(c.Records) > maxRows {
			return tooMany(maxRows, "row")
		}
		return nil
	})
}
